"""The user's PATH. The installer cannot edit it itself, since NSIS cuts strings at 1,024."""

import winreg
from pathlib import Path


def update(folder: Path, listed: bool) -> None:
    """Add the folder or take it out, and leave the other entries exactly as they are."""
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            path, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            path, kind = "", winreg.REG_EXPAND_SZ
        entries = path.split(";") if path else []
        if listed == (folder in map(Path, entries)):
            return
        others = [entry for entry in entries if Path(entry) != folder]
        winreg.SetValueEx(
            key, "Path", 0, kind, ";".join([*others, str(folder)] if listed else others)
        )
