site_name: humaine
site_description: Leaderboards from people's votes, with intervals that hold
use_directory_urls: false  # So that the site can be read from the disk.
exclude_docs: hooks/
hooks: [docs/hooks/repository.py, docs/hooks/reference.py]
watch: [README.md, humaine]
extra_css: [site.css]

theme:
  name: material
  font: false  # They would come from another host.
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options:  # Some docstrings list the keywords of **settings.
              { warn_unknown_params: false, warn_missing_types: false }
            docstring_section_style: list
            heading_level: 3
            members_order: source
            inherited_members: true
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Analyse:
      - estimands.md
      - better.md
      - holding.md
      - evidence.md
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
