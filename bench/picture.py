#!/usr/bin/env python3
"""Makes docs/chat.png from a real run against a scripted model.

Needs pyte, Pillow and the DejaVu fonts. Run it from the project's root after `cargo build --release`.
"""

import re
from dataclasses import dataclass

import pyte
from PIL import Image, ImageColor, ImageDraw, ImageFont
from pyte.screens import Char

from stage import chat, stage
from terminal import Terminal
from wire import Reply

FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, BORDER = 20, 12, 24, 24
COLOR_NAMES = ("red", "green", "brown", "blue", "magenta", "cyan")


@dataclass(frozen=True)
class Theme:
    background: str
    foreground: str
    colors: tuple[str, ...]  # in the order of COLOR_NAMES

    def tell(self, screen: Terminal) -> None:
        """Answers the chat's question about the background."""
        channels = "/".join(f"{channel:02x}" * 2 for channel in ImageColor.getrgb(self.background))
        screen.send(f"\x1b]11;rgb:{channels}\x1b\\", until=";48;2;")

    def paper_and_ink(self, cell: Char) -> tuple[tuple[int, ...], tuple[int, ...]]:
        paper = ImageColor.getrgb(self.background if cell.bg == "default" else f"#{cell.bg}")
        ink = ImageColor.getrgb(dict(zip(COLOR_NAMES, self.colors)).get(cell.fg, self.foreground))
        return paper, tuple((3 * a + 2 * b) // 5 for a, b in zip(ink, paper)) if cell.blink else ink


DARK = Theme("#16181d", "#d7dae0", ("#ef7078", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56c2cf"))


def picture(drawn: bytearray, theme: Theme, columns: int, rows: int) -> Image.Image:
    screen = pyte.Screen(columns, rows)
    # pyte misreads the keyboard modes, and has no faint text, for which blinking stands in.
    pyte.Stream(screen).feed(re.sub(r"\x1b\[[<>][\d;]*[mu]", "", drawn.decode()).replace("\x1b[0;2", "\x1b[0;5"))
    used = [row for row, text in enumerate(screen.display) if text.strip()]
    height = used[-1] + 1 - used[0]
    image = Image.new("RGB", (columns * CELL_WIDTH + 2 * BORDER, height * CELL_HEIGHT + 2 * BORDER), theme.background)
    canvas = ImageDraw.Draw(image)
    for row in range(height):
        for column in range(columns):
            cell = screen.buffer[used[0] + row][column]
            left, top = BORDER + column * CELL_WIDTH, BORDER + row * CELL_HEIGHT
            paper, ink = theme.paper_and_ink(cell)
            font = ImageFont.truetype(f"DejaVuSansMono{'-Bold' if cell.bold else ''}.ttf", FONT_SIZE)
            canvas.rectangle((left, top, left + CELL_WIDTH - 1, top + CELL_HEIGHT - 1), paper)
            canvas.text((left, top + FONT_SIZE - 1), cell.data, ink, font, anchor="ls")
    return image


SOURCE = '''def delay(attempt, base=2.0, limit=30.0):
    """Seconds to wait before the next try."""
    return base * 2**attempt
'''
TEST = """import unittest
from retry import delay

class Delay(unittest.TestCase):
    def test_it_is_capped(self):
        self.assertEqual(delay(20), 30)
"""
ANSWER = """`delay` ignored its `limit`, so the wait **doubled without end**. It is capped now:

```python
[delay(attempt) for attempt in (0, 3, 20)]  # [2.0, 16.0, 30.0]
```

| Attempt | Before | After |
|---|--:|--:|
| 3 | 16 s | 16 s |
| 20 | 24 days | 30 s |
"""
EDIT = {"path": "retry.py", "old_string": "base * 2**attempt", "new_string": "min(base * 2**attempt, limit)"}
REPLIES = [
    Reply(calls=[("grep", {"pattern": "def delay"}), ("read", {"path": "retry.py"})]),
    Reply(calls=[("edit", EDIT)]),
    Reply(calls=[("bash", {"command": "python3 -m unittest 2>&1 | tail -3"})]),
    Reply(ANSWER),
]


def main() -> None:
    size = (88, 50)
    with stage(REPLIES, approval="edit") as on, chat(on, size=size) as screen:
        (on.workspace / "retry.py").write_text(SOURCE)
        (on.workspace / "test_retry.py").write_text(TEST)
        (on.workspace / ".gitignore").write_text("__pycache__\n")
        DARK.tell(screen)
        screen.send("Retries end up waiting for weeks. Find out why and fix it.\r", until="Enter chooses")
        screen.send("\r", until="Ask anything")
        screen.watch(0.2)
        image = picture(screen.drawn, DARK, *size)
    image.quantize().save("docs/chat.png", optimize=True)


if __name__ == "__main__":
    main()
