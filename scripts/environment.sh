# Sourced by the other scripts. `prepare EXTRAS` makes the environment, and `$python` then runs in it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${NNSIM_VENV:-$root/.venv}
python=$venv/bin/python
is_recent='import sys; sys.exit(sys.version_info < (3, 14))'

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
    local stamp=$venv/installed-${1:-plain} wanted base
    wanted="$root $(cat "$root/pyproject.toml" "$root/.python-version" | cksum)"
    need_packages "${qt_packages[@]}"
    [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return 0
    if ! "$python" -c "$is_recent" 2>/dev/null || [ ! -x "$venv/bin/pip" ]; then
        base=python$(cat "$root/.python-version")
        "$base" -c "$is_recent" 2>/dev/null || base=python3
        if ! "$base" -c "$is_recent"; then
            echo "nnsim needs Python 3.14 or newer. Install it, for instance with: uv python install --default" >&2
            exit 1
        fi
        "$base" -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
        # Only an environment is ever cleared, whatever NNSIM_VENV names.
        if [ -f "$venv/pyvenv.cfg" ]; then "$base" -m venv --clear "$venv"; else "$base" -m venv "$venv"; fi
    fi
    echo "Preparing $venv, once" >&2
    "$python" -m pip install --disable-pip-version-check --editable "$root${1:+[$1]}" |
        grep --line-buffered -oE '^(Collecting [A-Za-z0-9_.-]+|Installing collected packages)' >&2
    echo "Compiling the engine for this computer" >&2
    "$python" -c 'from nnsim.training.warm_up import load_kernels; list(load_kernels())'
    echo "$wanted" >"$stamp"
}
