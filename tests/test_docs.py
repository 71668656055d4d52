import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{target}#{anchor}"


@pytest.mark.extended
@pytest.mark.parametrize(
    "page", ["README.md", "docs/tutorial.md", "docs/networks.md", "docs/questions.md"]
)
def test_the_examples_run(page, tmp_path):
    """In order, in one folder. CI runs the `make` commands itself, and `pip` has its own test."""
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    examples = [block for block in blocks if not block[1].startswith(("make ", "pip "))]
    assert examples
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in examples:
        (tmp_path / "example").write_text(code)
        command = ["sh", "-e"] if language == "sh" else [sys.executable]
        environment = {**os.environ, "PATH": path, "MPLBACKEND": "agg"}
        subprocess.run([*command, "example"], cwd=tmp_path, env=environment, check=True)
