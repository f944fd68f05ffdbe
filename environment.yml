# All that builds, runs and tests ramulus, from conda-forge alone and without root:
#   conda env create -f environment.yml && conda activate ramulus && scripts/demo
name: ramulus
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc=16
  - gxx=16
  - cmake>=4.4
  - ninja

  - cli11
  - fmt
  - hdf5=*=nompi*
  - libboost-devel
  - libhwy
  - nlohmann_json
  - spdlog>=1.15
  - tomlplusplus
  - zlib

  # The Python package.
  - python>=3.11
  - h5py
  - matplotlib-base
  - nanobind
  - python-neo
  - numpy
  - pandas
  - pynwb

  # The tests.
  - doctest
  - rapidcheck
  - scipy
