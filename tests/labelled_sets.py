"""Small labelled sets of drawn eyes, each photograph different from the others."""

import cv2
import numpy as np
import pandas as pd

SIZE = 128


def write_set(folder, splits=("train",) * 10 + ("test",) * 2):
    """Two eyes a subject, with every kind of label."""
    rows = []
    for number, split in enumerate(splits):
        rng = np.random.default_rng([number, *folder.name.encode()])
        disc_cup, vessels = np.zeros((2, SIZE, SIZE), np.uint8)
        centre = rng.integers(44, 84, 2).tolist()
        cv2.circle(cv2.circle(disc_cup, centre, 16, 128, -1), centre, int(rng.integers(5, 12)), 255, -1)
        for end in rng.integers(20, 108, (4, 2)).tolist():
            cv2.line(vessels, centre, end, 255, 2)
        pixels = (
            (40, 80, 160) + 0.3 * disc_cup[..., None] - 0.15 * vessels[..., None] + rng.normal(0, 2, (SIZE, SIZE, 3))
        )
        row = {
            "split": split,
            "subject": f"s{number // 2}",
            "eye": ("left", "right")[number % 2],
            "glaucoma": number % 2,
        }
        for kind, picture in {"images": pixels.clip(0, 255), "disc_cup": disc_cup, "vessels": vessels}.items():
            (folder / kind).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(folder / kind / f"{number}.png", picture.astype(np.uint8))
            row[f"{kind}_file_name".removeprefix("images_")] = f"{kind}/{number}.png"
        rows.append(row | {"vcdr": 0.25 + number / 100})
    pd.DataFrame(rows).to_csv(folder / "metadata.csv", index=False)
    return folder


def replace_in_metadata(folder, old, new):
    path = folder / "metadata.csv"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
