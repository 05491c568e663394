site_name: propfair
site_description: The exact solver and auditor for proportionally fair clustering
theme: readthedocs
extra_css: [tables.css]
nav:
  - index.md
  - Using it:
      - quickstart.md
      - choosing.md
      - axioms.md
      - weights.md
      - wronged.md
      - large.md
      - input.md
      - data.md
      - results.md
      - scikit-learn.md
      - centers.md
      - best-centers.md
      - repair.md
      - price.md
      - fairest.md
  - Worked examples:
      - A segmentation: examples/segmentation.md
      - Siting clinics: examples/clinics.md
      - Teams from preferences: examples/teams.md
      - Testing a conjecture: examples/conjecture.md
  - Research:
      - gallery.md
      - bounds.md
      - compare.md
      - search.md
      - search-settings.md
      - sweeps.md
      - records.md
      - both-losses.md
      - max-loss-core.md
      - certificates.md
      - proofs.md
  - Reference:
      - api.md
      - commands.md
      - limits.md
      - cores.md
      - benchmarks.md
  - Inside:
      - architecture.md
      - models.md
      - extending.md
      - testing.md
