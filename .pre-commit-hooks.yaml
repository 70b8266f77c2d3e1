# leaklint spreads files over the processors itself, and one call gives one closing line.
# Files go by name, since pre-commit has no type for R Markdown.
- id: leaklint
  name: leaklint
  description: Find data leakage in ML notebooks and Python scripts
  entry: leaklint check --force-exclude --with-dependents
  language: python
  types: [text]
  files: (?i)\.(py[iwt]?|wsgi|tac|ipynb|[qr]?md|ya?ml|toml|json|cfg|ini)$|(^|/)[^./]+$
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: leaklint-fix
  name: leaklint --fix
  description: Find data leakage, and rewrite it away where that is safe
  entry: leaklint check --force-exclude --with-dependents --fix
  language: python
  types: [text]
  files: (?i)\.(py[iwt]?|wsgi|tac|ipynb|[qr]?md|ya?ml|toml|json|cfg|ini)$|(^|/)[^./]+$
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
