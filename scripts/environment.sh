# Sourced by the other scripts. `prepare EXTRAS` makes the environment, and `$python` then runs in it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${NNSIM_VENV:-$root/.venv}
python=$venv/bin/python

# Qt blames libxcb-cursor0 whichever of these is missing.
qt_packages=(
    libegl1 libgl1 libx11-6 libdbus-1-3 libfontconfig1 libglib2.0-0 libxkbcommon0 libx11-xcb1 libxkbcommon-x11-0
    libxcb-{cursor0,icccm4,image0,keysyms1,randr0,render-util0,shape0,xkb1} fonts-dejavu-core
)

# Installs those of these Debian packages that are missing, or prints the line that does.
need_packages() {
    command -v dpkg-query >/dev/null || return 0
    local installed package missing=() as_root=()
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
    for package in "$@"; do
        grep -qxE "$package(t64)?" <<<"$installed" || missing+=("$package")
    done
    [ ${#missing[@]} -eq 0 ] && return 0
    [ "$(id -u)" -eq 0 ] || as_root=(sudo -n)
    if ! "${as_root[@]}" true 2>/dev/null; then
        echo "Some system packages are missing. Run this line, then try again:" >&2
        echo "  sudo apt-get update && sudo apt-get install -y ${missing[*]}" >&2
        exit 1
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

prepare() {
    local stamp=$venv/installed-${1:-plain} wanted
    wanted="$root $(cksum <"$root/pyproject.toml")"
    need_packages "${qt_packages[@]}"
    [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return 0
    if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        echo "nnsim needs Python 3.11 or newer as python3." >&2
        exit 1
    fi
    python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
    echo "Preparing $venv, once" >&2
    [ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
    "$python" -m pip install --quiet --disable-pip-version-check --editable "$root${1:+[$1]}" >&2
    echo "$wanted" >"$stamp"
}
