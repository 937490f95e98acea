#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fewrun/parallel.hpp"
#include "fewrun/summaries.hpp"

namespace fewrun::text {

struct Passage {
  std::string text;
  bool keep_end = false;  ///< If the text is too long for the encoder, keep its end, not its start.
};

using Embeddings = std::vector<std::vector<float>>;

class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Encoders with the same name produce comparable vectors.
  [[nodiscard]] virtual std::string name() const = 0;
  /// One vector of unit length for each passage. Equal passages are computed once.
  virtual Embeddings encode(std::span<const Passage> passages) = 0;
};

inline constexpr std::string_view default_encoder_name = "all-MiniLM-L6-v2";

/// The folder of the default model in the Hugging Face cache; downloads it on first use.
std::filesystem::path default_encoder_folder(const Progress& progress = {});

/// A BERT-style sentence encoder on ONNX Runtime, which is loaded on the first call from
/// $FEWRUN_ONNXRUNTIME or the library path. `folder` holds model.onnx or onnx/model.onnx, and
/// vocab.txt or tokenizer.json.
std::unique_ptr<Encoder> onnx_encoder(const std::filesystem::path& folder);

/// An embeddings API, which is sent at most `passage_bytes` of each passage.
std::unique_ptr<Encoder> endpoint_encoder(const Endpoint& endpoint, std::size_t passage_bytes);

/// A zero vector is left unchanged.
void scale_to_unit_length(std::vector<float>& values);

}  // namespace fewrun::text
