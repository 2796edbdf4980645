site_name: symmorse
site_description: A proof-assistant companion for the geometry of neural networks
docs_dir: docs
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/generate.py]
theme:
  name: readthedocs
  highlightjs: false
extra_css: [tables.css]
not_in_nav: theorems/*
nav:
  - Quick start: index.md
  - Guide:
      - Reading verdicts: verdicts.md
      - Commands: commands.md
      - Networks and files: networks.md
      - Critical points: critical-points.md
      - Decision regions: regions.md
      - Smooth regions and paths: smooth-regions.md
      - Neural ODEs: neural-odes.md
      - Certificates: certificates.md
      - Export to Coq: coq.md
      - Surveys: surveys.md
      - Pictures and lessons: teaching.md
      - Python API: api.md
  - Theorems:
      - The ledger: theorems/index.md
      - Errata: errata.md
      - Table 1: table-1.md
      - Conjectures and new theorems: conjectures.md
  - Inside:
      - Enclosures: methods/enclosures.md
      - The integrator: methods/integrator.md
      - Performance: performance.md
      - Development: development.md
