"""Text notebooks: Quarto, R Markdown, jupytext and MyST files, whose cells stand in fences."""
