# `make docs` copies the pages, and the files that they link to, into build/pages.
site_name: brian-caputron
docs_dir: build/pages
site_dir: build/site
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
not_in_nav: |
  /experiments/
  /tests/
nav:
  - README.md
  - docs/install.md
  - docs/ideas.md
  - Decode a recording:
      - docs/spikes.md
      - docs/decoding.md
      - docs/signals.md
  - Work in Brian2:
      - docs/brian2.md
  - Train a model:
      - docs/networks.md
      - docs/classifier.md
      - docs/counting.md
      - docs/cumulants.md
      - docs/command.md
  - Tune, draw and hand on:
      - docs/search.md
      - docs/figures.md
      - docs/models.md
      - docs/simulators.md
  - Teach and study:
      - docs/teaching.md
      - docs/paper.md
      - docs/equations.md
  - Look up:
      - docs/api.md
      - docs/architecture.md
      - CHANGELOG.md
      - CONTRIBUTING.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: {warn_missing_types: false}
            filters: ["!^_"]
            merge_init_into_class: true
            show_root_heading: true
            show_source: false
