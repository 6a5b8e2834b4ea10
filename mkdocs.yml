# The settings of Zensical, which builds the manual: `make docs`.
site_name: humaine
site_description: Leaderboards from people's votes, with intervals that hold
docs_dir: build/manual  # docs/tools/pages.py copies the pages there.
use_directory_urls: false  # So that the site can be read from the disk.
extra_css: [site.css]

theme:
  font: false  # They would come from another host.
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey }

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Analyse:
      - estimands.md
      - better.md
      - holding.md
      - evidence.md
      - tastes.md
      - Whom does it speak for?: populations.md
      - guides.md
      - covariates.md
      - rankings.md
      - time.md
      - change.md
      - many-items.md
      - checks.md
      - workflow.md
      - questions.md
      - How do I publish it?: report.md
  - Collect:
      - planning.md
      - pairing.md
      - study.md
      - judges.md
      - stress.md
  - Understand:
      - method.md
      - validation.md
      - performance.md
      - architecture.md
  - Reference:
      - formats.md
      - fitting.md
      - reference/commands.md
      - reference/settings.md
      - reference/study.md
      - reference/python.md
      - CHANGELOG.md
