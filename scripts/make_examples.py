"""Writes the example networks and patterns in `networks/`.

The font patterns are rendered from DejaVu Sans Mono (Bitstream Vera licence) and Liberation Mono (SIL Open Font
Licence), which Debian ships as fonts-dejavu-core and fonts-liberation.
"""

import re
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import nnsim
from nnsim import edits, generators, wiring

CHARACTERS = [chr(code) for code in range(ord("0"), ord("z") + 1)]
FONTS = {"DejaVuSansMono-Bold.ttf": 22, "LiberationMono-Bold.ttf": 24}
SIDE = 24


def font_network() -> nnsim.Network:
    network = nnsim.add_layer(nnsim.Network(name="font_untrained"), (SIDE, SIDE), "input")
    for name in ("Rows", "Columns"):
        network = nnsim.add_layer(network, "4x6", name=name)
        network = edits.set_units(network, name, name=name)
    network = nnsim.add_layer(network, "5x15", "output")
    network = edits.set_units(network, "Output", name=[c if c.isalpha() else f"s{c}" for c in CHARACTERS])
    for source, target, links in (
        ("Input", "Rows", wiring.Rows()),
        ("Input", "Columns", wiring.Columns()),
        ("Rows", "Output", wiring.Full()),
        ("Columns", "Output", wiring.Full()),
    ):
        network = nnsim.connect(network, source, target, links)
    return nnsim.network.layout.with_snns_positions(nnsim.arrange(nnsim.initialise(network, seed=0, spread=1)))


def font_patterns() -> nnsim.Patterns:
    pictures = []
    for name, size in FONTS.items():
        font = ImageFont.truetype(name, size)
        for character in CHARACTERS:
            image = Image.new("L", (SIDE, SIDE))
            ImageDraw.Draw(image).text((SIDE // 2, 18), character, 255, font, anchor="ms")
            pictures.append(np.asarray(image) > 110)
    return nnsim.Patterns(pictures, np.tile(np.eye(len(CHARACTERS)), (len(FONTS), 1)), list(CHARACTERS) * len(FONTS))


def xor_network() -> nnsim.Network:
    network = nnsim.build("2-2-1", seed=0)
    return replace(edits.set_units(network, [0, 1, 4], name=["a", "b", "xor"]), name="xor")


def main() -> None:
    folder = nnsim.examples()
    networks = {"xor": xor_network(), "font_untrained": font_network()}
    patterns = {"xor": generators.TruthTable("XOR").make(), "font": font_patterns()}
    for sizes in ("4-2-4", "4-3-4", "8-3-8", "8-4-8"):
        networks[f"encoder_{sizes}"] = replace(nnsim.build(sizes, seed=0), name=f"encoder_{sizes}")
        patterns[f"encoder_{sizes[0]}"] = generators.Identity(int(sizes[0])).make()
    for name, network in networks.items():
        nnsim.save_network(network, folder / f"{name}.net")
    for name, each in patterns.items():
        nnsim.save_patterns(each, folder / f"{name}.pat")
    # Without the date, running this again changes nothing.
    for path in folder.glob("*.[np][ea]t"):
        path.write_text(re.sub("generated at .*", "generated at an unrecorded time", path.read_text(), count=1))


if __name__ == "__main__":
    main()
