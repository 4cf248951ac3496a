import cramjam


def files_holding(folder, word):
    """The search index packs its units, but not its terms, of which it may omit the first letters."""
    found = []
    for file in (each for each in folder.rglob("*") if each.is_file()):
        data = bytes(cramjam.zstd.decompress(file.read_bytes())) if file.suffix == ".zst" else file.read_bytes()
        found += [str(file.relative_to(folder))] * (word[2:].encode() in data.lower())
    return found
