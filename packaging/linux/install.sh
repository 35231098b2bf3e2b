#!/bin/sh
# Installs meugui for this user, in place of any earlier version. With --remove, takes it away.
# Models and settings are never touched.
set -eu

here=$(cd "$(dirname "$0")" && pwd -P)
data=${XDG_DATA_HOME:-$HOME/.local/share}
folder=$data/meugui
link=$HOME/.local/bin/meugui
entry=$data/applications/meugui.desktop
file_type=$data/mime/packages/meugui.xml
icon=$data/icons/hicolor/scalable/apps/meugui.svg
parts="meugui meugui-runtime third-party-licences install.sh meugui.desktop meugui.xml meugui.svg"

fail() {
    echo "$1" >&2
    exit 2
}

remove() {
    for part in $parts; do rm -rf "${folder:?}/$part"; done
    rm -f "$entry" "$file_type" "$icon"
    if [ "$(readlink "$link")" = "$folder/meugui" ]; then rm "$link"; fi
}

install() {
    mkdir -p "$folder" "${link%/*}" "${entry%/*}" "${file_type%/*}" "${icon%/*}"
    for part in $parts; do cp -RP "$here/$part" "$folder"; done
    cp "$here/meugui.xml" "$file_type"
    cp "$here/meugui.svg" "$icon"
    # A desktop entry escapes its command twice: as a quoted argument, then as a string.
    quoted=$(printf %s "$folder/meugui" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    { cat "$here/meugui.desktop" && printf 'Exec="%s" %%f\n' "$quoted"; } >"$entry"
    ln -s "$folder/meugui" "$link" || echo "The command is $folder/meugui instead."
}

tell_desktop() {
    if command -v update-mime-database >/dev/null; then update-mime-database "$data/mime"; fi
    if command -v update-desktop-database >/dev/null; then update-desktop-database "${entry%/*}"; fi
}

case $* in
"")
    [ ! "$here" -ef "$folder" ] || fail "This is the installed copy. Unpack the archive elsewhere."
    remove
    install
    tell_desktop
    echo "meugui is in your applications menu. To remove it:  $folder/install.sh --remove"
    ;;
--remove)
    [ -e "$folder/meugui" ] || fail "meugui is not installed in $folder."
    remove
    rmdir --ignore-fail-on-non-empty "$folder"
    tell_desktop
    echo "meugui is removed. Your models and settings are kept."
    ;;
*) fail "usage: $0 [--remove]" ;;
esac
