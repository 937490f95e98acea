name: fewrun
channels:
  - conda-forge
dependencies:
  # Toolchain
  - cxx-compiler
  - gxx=15
  - cmake>=3.28
  - ninja
  - ccache
  - mold
  # Libraries
  - eigen
  - tbb-devel
  - libboost-headers
  - fmt
  - simdjson
  - nlohmann_json
  - yaml-cpp
  - libarchive
  - libutf8proc
  - zlib
  - sqlitecpp
  - cpr
  - onnxruntime-cpp=*=*cpu*
  - indicators
  - cli11
  # Python bindings
  - python=3.12
  - pip
  - nanobind
  - scikit-build-core
  # Tests and linters
  - gtest
  - gmock
  - pytest
  - pytest-xdist
  - numpy
  - pandas
  - pandas-stubs
  - scipy
  - clang-tools=22
  - clangxx=22  # For quick rebuilds and the sanitizers, which it compiles far sooner than GCC.
  - ruff
  - mypy
