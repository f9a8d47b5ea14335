# From the root of a checkout: conda env create -f environment.yml
name: msnb
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - ipympl
  - ipywidgets
  - jupyterlab
  - matplotlib-base
  - numba
  - numpy
  - pandas
  - papermill
  - platformdirs
  - requests
  - scikit-learn
  - scipy
  - seaborn
  - tqdm
  - pip
  - pip:
      - . # msnb itself, and its few pure-Python readers
