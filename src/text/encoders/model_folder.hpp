#pragma once

#include <filesystem>

#include "text/encoders/wordpiece.hpp"

namespace fewrun::text {

/// A sentence encoder, read from a folder in the layout of sentence-transformers. Settings that the
/// folder does not state are those of the default model.
struct ModelFolder {
  std::filesystem::path onnx_file;
  WordPiece tokenizer;
  std::size_t token_limit;
  bool pools_first_token;  ///< True for [CLS] pooling, false for mean pooling.
};

ModelFolder read_model_folder(const std::filesystem::path& folder);

}  // namespace fewrun::text
