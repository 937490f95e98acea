#pragma once

#include <filesystem>

#include "text/encoders/wordpiece.hpp"

namespace fewrun::text {

/// A sentence encoder as sentence-transformers lays it out. Settings that the folder does not state
/// are those of the default model.
struct ModelFolder {
  std::filesystem::path network;  ///< The ONNX file.
  WordPiece tokenizer;
  std::size_t token_limit;
  bool pools_first_token;  ///< Otherwise the mean over tokens.
};

ModelFolder read_model_folder(const std::filesystem::path& folder);

}  // namespace fewrun::text
