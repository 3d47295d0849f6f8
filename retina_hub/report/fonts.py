"""Fonts for the PDF: two that install with the package, then the system's for any other script."""

import os
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pymupdf_fonts
import uharfbuzz
from noto_cjk_sans_jp_regular import FONT_PATH as CJK_FONT

# FiraGO has Latin, Greek, Cyrillic, Arabic, Hebrew, Devanagari, Thai and Georgian.
STYLES = {"": "figo", "B": "figbo"}
SYSTEM_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    os.environ.get("WINDIR", "C:/Windows") + "/Fonts",
)


@cache
def main_font(style: str = "") -> bytes:
    return pymupdf_fonts.myfont(STYLES[style])


def find_fallbacks(text: str) -> tuple[list[Path], set[str]]:
    """The fonts that `text` needs beside the main one, and the characters that no font has."""
    # Joiners and direction marks steer the shaping and need no glyph.
    visible = {character for character in text if unicodedata.category(character) != "Cf"}
    missing = visible - _covered(uharfbuzz.Face(main_font()), visible)
    fonts, candidates = [], _candidates()
    while missing and (path := next(candidates, None)):
        face = uharfbuzz.Face(uharfbuzz.Blob.from_file_path(path))
        if {"glyf", "CFF "} & set(face.table_tags) and (found := _covered(face, missing)):
            fonts.append(path)
            missing -= found
    return fonts, missing


def missing_font_message(missing: set[str]) -> str:
    name = unicodedata.name(min(missing), "an unnamed character")
    return f"No installed font has {name}, so the label shows codes in its place. Install the Noto font for it."


def _covered(face: uharfbuzz.Face, characters: set[str]) -> set[str]:
    unicodes = face.unicodes
    return {character for character in characters if ord(character) in unicodes}


def _candidates() -> Iterator[Path]:
    yield Path(str(CJK_FONT))
    installed = [
        path
        for folder in SYSTEM_FOLDERS
        for path in Path(os.path.expanduser(folder)).rglob("*.[oOtT][tT][fFcC]")  # noqa: PTH111 (no home is no error)
        # Apple's LastResort claims every character and draws a box for it.
        if os.access(path, os.R_OK) and not path.name.startswith("LastResort")
    ]
    yield from sorted(installed, key=lambda path: ("Sans" not in path.name, "Regular" not in path.name, path.name))
