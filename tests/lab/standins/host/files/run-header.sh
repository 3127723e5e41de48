#!/bin/sh
# Behaves as a makeself header: checks the archive below, unpacks it and executes its script from there.
archive() { tail -n +@FIRST_ARCHIVE_LINE@ "$0" 2>/dev/null | head -c @ARCHIVE_BYTES@; }

printf 'Verifying archive integrity...'
found=$(archive | sha256sum | cut -c1-64)
if [ "$found" != @SHA256@ ]; then
    echo "Error in SHA256 checksums: $found is different from @SHA256@" >&2
    exit 2
fi
echo '  100%   SHA256 checksums are OK. All good.'

work=${TMPDIR:-@DEFAULT_TMP@}/selfgz$$
mkdir -m 700 "$work" || { echo "Cannot create target directory $work" >&2; exit 1; }
work=$(realpath "$work")
trap 'cd /; rm -rf "$work"' EXIT
trap 'exit 15' HUP INT TERM

printf 'Uncompressing @LABEL@'
archive | gzip -cd 2>/dev/null | tar -xf - -C "$work" 2>/dev/null || { echo ' ... Extraction failed.' >&2; exit 1; }
echo '  100%  '

cd "$work" || exit 1
RUN_FILE=$0 ./install.sh "$@"
exit $?
