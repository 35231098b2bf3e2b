"""Follow the two longer tutorials as their tests do, and save their pictures in docs/images.

They look best with the Inter font installed.

python -m benchmarks.tutorial_pictures
"""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from benchmarks.desktop import scratch_application
from benchmarks.screenshots import grab, save
from meugui.window.main_window import MainWindow
from tests.support import driving, tutorials

_PAGES = {
    "tutorial-drug": tutorials.develop_a_drug,
    "tutorial-cost-effectiveness": tutorials.compare_treatments,
}


def main() -> None:
    with scratch_application():
        window = MainWindow.show_new()
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(1280, 720)
        for page, steps in _PAGES.items():
            window.opening.new()
            driving.pause(0.1)
            for picture in steps(window):
                save(f"{page}-{picture}", with_few_colours(grab(window.workspace)))
            window.document.undo_stack.setClean()
        window.close()


def with_few_colours(image: QImage) -> QImage:
    """The commonest, and then the commonest of each other shade. It halves the file."""
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    colours, counts = np.unique(np.frombuffer(image.constBits(), np.uint32), return_counts=True)
    common = colours[np.argsort(-counts)]
    shades = common[np.sort(np.unique(common & 0xF0F0F0, return_index=True)[1])]
    palette = list(dict.fromkeys([*common[:48].tolist(), *shades.tolist()]))[:256]
    return image.convertToFormat(QImage.Format.Format_Indexed8, palette)


if __name__ == "__main__":
    main()
