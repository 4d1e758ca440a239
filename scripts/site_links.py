"""A hook for MkDocs. The site holds only docs/, so links to the rest of the tree become text."""

import re
from pathlib import Path
from typing import Any


def on_page_markdown(markdown: str, page: Any, config: Any, **_: object) -> str:
    folder = Path(page.file.abs_src_path).parent

    def for_site(link: re.Match[str]) -> str:
        target = (folder / link[2]).resolve()
        return link[0] if target.is_relative_to(Path(config.docs_dir).resolve()) else link[1]

    return re.sub(r"\[([^][]+)\]\(([^)#]+)[^)]*\)", for_site, markdown)
