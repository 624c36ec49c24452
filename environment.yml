# conda env create -f environment.yml && conda activate brian-caputron
name: brian-caputron
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.12
  - chardet>=7.4
  - joblib>=1.5
  - matplotlib-base>=3.8
  - numba>=0.61,<0.69
  - numpy>=2.0.1
  - openpyxl>=3.1
  - pandas>=2.2.2
  - pillow>=9.1
  - pooch>=1.8
  - rich>=13.7
  - scikit-learn>=1.6
  - scipy>=1.13
  - threadpoolctl>=3.1
  - typer>=0.16
  - pip
  - pip:
      - --editable .  # brings Brian2 and CleverCSV
