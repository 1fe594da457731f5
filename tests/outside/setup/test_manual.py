"""The manual against the program."""
import collections
import re

from support.build import SOURCE

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]


def commands(world, *words):
    """Yields each command's words and its help."""
    text = world.easel(*words, "--help").stdout
    assert text.startswith("Usage: " + " ".join(["easel", *words]))
    yield words, text
    listed = re.search(r"^Commands.*:\n((?:  .*\n)+)", text, re.MULTILINE)
    for line in listed[1].splitlines() if listed else []:
        yield from commands(world, *words, line.split()[0])


def man_entries():
    """The man page's tags by their command. Those of its list of options are `new`'s."""
    entries = collections.defaultdict(str)
    page = (SOURCE / "packaging/man/easel.1.scd").read_text().replace("*", "")
    for tag in re.findall(r"^(\S.*)\n\t", page, re.MULTILINE):
        for part in [tag] if tag.startswith("--") else tag.split(", "):
            entries["new" if tag.startswith("--") else part.split()[0]] += f"{part}\n"
    return entries


def test_every_command_and_option_is_in_the_manual_the_man_page_and_the_completion(world):
    def offered(*words):
        return world.easel("complete", "--", *words, status=None).stdout.split()

    reference = (SOURCE / "docs/commands.md").read_text()
    entries = man_entries()
    found = list(commands(world))
    assert len(found) > 30
    for words, text in found[1:]:
        assert f"easel {' '.join(words)}" in reference and words[-1] in entries[words[0]], words
        assert words[-1] in offered(*words[:-1], "")
        options = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE))
        assert options <= {*offered(*words, "-")}, words
        for option in options - {"--help", "--verbose", "--version"}:
            assert option in reference and option in entries[words[0]], (words, option)


def test_every_example_of_settings_is_accepted(world):
    examples = [block for page in PAGES
                for block in re.findall(r"```ini\n(.*?)```", page.read_text(), re.DOTALL)]
    assert len(examples) > 3
    for example in examples:
        world.write_settings(example)
        assert "there is no provider" in world.easel("ls", "nobody", status=1).stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_link_leads_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors(target), (page.name, name, anchor)
