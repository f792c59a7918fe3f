#!/usr/bin/env python3
"""Writes a two-bladed rotor of 0.239 m with its hub to standard output, as a Wavefront OBJ."""
from math import atan, cos, pi, radians, sin, sqrt

Point = tuple[float, float, float]

ROOT, WIDEST, TIP = 0.008, 0.04, 0.1195  # radii in m
PITCH = 0.15  # m of advance in a turn


def chord(radius: float) -> float:
    end = ROOT if radius < WIDEST else TIP
    return 0.034 - 0.012 * (radius - WIDEST) / (end - WIDEST)


def aerofoil() -> list[tuple[float, float]]:
    """A NACA four-digit section, 20% thick and blunt-edged so that a coarse mesh can hold it."""
    upper, lower = [], []
    for step in range(21):
        x = sin(pi * step / 40) ** 2
        thickness = 0.2969 * sqrt(x) + x * (-0.101 + x * (-0.3516 + x * (0.2843 - 0.1015 * x)))
        camber = 0.16 * x * (1 - x)
        upper.append((x, camber + thickness))
        lower.append((x, camber - thickness))
    return upper + lower[:0:-1]


def section(radius: float, side: int) -> list[Point]:
    twist = min(atan(PITCH / (2 * pi * radius)), radians(30))
    points = []
    for x, y in aerofoil():
        ahead, up = (0.4 - x) * chord(radius), y * chord(radius)
        forward = ahead * cos(twist) - up * sin(twist)
        points.append((side * radius, side * forward, ahead * sin(twist) + up * cos(twist)))
    return points


def print_solid(loops: list[list[Point]], first: int) -> int:
    """Skins the loops and closes both ends. Takes and returns the next vertex number."""
    size = len(loops[0])
    for loop in loops:
        for point in loop:
            print("v", *point)
    for start in range(first, first + size * (len(loops) - 1), size):
        for i in range(size):
            a, b = start + i, start + (i + 1) % size
            print("f", a, b, b + size, a + size)
    end = first + size * len(loops)
    print("f", *reversed(range(first, first + size)))
    print("f", *range(end - size, end))
    return end


def main() -> None:
    print("g blades")
    radii = [ROOT + (TIP - ROOT) * i / 29 for i in range(30)]
    blades = [[section(radius, side) for radius in radii] for side in (1, -1)]
    angles = [pi * i / 16 for i in range(32)]
    hub = [[(0.016 * cos(a), 0.016 * sin(a), z) for a in angles] for z in (-0.009, 0.009)]
    first = 1
    for solid in [*blades, hub]:
        first = print_solid(solid, first)


if __name__ == "__main__":
    main()
