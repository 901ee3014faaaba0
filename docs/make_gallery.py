"""Draws the pictures in gallery.md: python docs/make_gallery.py [PRESET ...]"""

import subprocess
import sys
from pathlib import Path

from PIL import Image

FOLDER = Path(__file__).resolve().parent / "gallery"
TICKS = {
    "ants": 200,
    "attachment": 800,
    "automaton": 37,
    "boids": 190,
    "bounce": 100,
    "bounce-1d": 200,
    "bounce-3d": 100,
    "brains": 200,
    "bugs": 60,
    "canon": 53,
    "chladni": 150,
    "drone": 190,
    "drums": 71,
    "dungeon": 300,
    "ecosystem": 300,
    "epidemic": 170,
    "flatland": 2,
    "gas": 200,
    "ising": 60,
    "life": 40,
    "nested": 80,
    "predators": 3000,
    "rats": 90,
    "robot": 40,
    "runaway": 40,
    "runaway-1d": 40,
    "runaway-3d": 40,
    "runaway-smooth": 40,
    "schelling": 30,
    "sugarscape": 150,
    "termites": 2000,
    "virus": 200,
    "wolf-sheep": 150,
}
PLOTTED = {"epidemic", "gas", "predators"}
TRAILED = {"boids", "runaway", "runaway-smooth"}
PIXELS = "640x360"


def draw(name: str) -> None:
    files = {"--png": FOLDER / f"{name}.png"}
    if name in PLOTTED:
        files["--plot"] = FOLDER / f"{name}-plot.png"
    command = [sys.executable, "-m", "sandbox", "run", name, "--seed=1", f"--ticks={TICKS[name]}"]
    command += [f"--pixels={PIXELS}", *(["--trails"] if name in TRAILED else [])]
    subprocess.run([*command, *(f"{flag}={path}" for flag, path in files.items())], check=True)
    for path in files.values():
        with Image.open(path) as picture:
            smaller = picture.convert("RGB").quantize(256)
        smaller.save(path, optimize=True)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for preset in sys.argv[1:] or TICKS:
        draw(preset)
