site_name: symmorse
site_description: A proof-assistant companion for the geometry of neural networks
docs_dir: docs
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/tools/hook.py]
theme:
  name: readthedocs
  highlightjs: false
extra_css: [tables.css]
not_in_nav: |
  theorems/*
  methods/*
nav:
  - Quick start: index.md
  - Guide:
      - Reading verdicts: verdicts.md
      - Networks and files: networks.md
      - Critical points: critical-points.md
      - Decision regions: regions.md
      - Smooth regions and paths: smooth-regions.md
      - Shape: topology.md
      - Neural ODEs: neural-odes.md
      - Families: families.md
      - Conjectures: conjectures.md
      - Proofs for all weights: proving.md
      - Certificates: certificates.md
      - Coq: coq.md
      - Surveys: surveys.md
      - Teaching: teaching.md
  - Course:
      - lessons/1-narrow-networks.md
      - lessons/2-bottlenecks.md
      - lessons/3-liouville-and-augmentation.md
      - lessons/4-refuting-a-theorem.md
      - lessons/5-families.md
      - lessons/6-shape.md
      - lessons/7-residual-networks.md
      - lessons/solutions.md
  - Reference:
      - Commands: commands.md
      - Python API: api.md
      - The ledger: ledger.md
      - Errata: errata.md
      - Table 1: table-1.md
      - Changelog: changelog.md
  - Notes on method:
      - methods/index.md
      - Performance: performance.md
      - Development: development.md
