#include "text/encoders/model_folder.hpp"

#include <algorithm>
#include <sstream>

#include "core/file_io.hpp"
#include "fewrun/error.hpp"
#include "fewrun/json.hpp"

namespace fewrun::text {
namespace {

Json settings_in(const std::filesystem::path& file) {
  return std::filesystem::exists(file) ? Json::parse(read_file(file)) : Json::object();
}

WordPiece::Vocabulary read_vocabulary(const std::filesystem::path& folder) {
  WordPiece::Vocabulary vocabulary;
  if (std::filesystem::exists(folder / "vocab.txt")) {
    std::istringstream lines(read_file(folder / "vocab.txt"));
    std::string piece;
    for (std::int32_t id = 0; std::getline(lines, piece); ++id) {
      if (piece.ends_with('\r')) piece.pop_back();
      vocabulary[piece] = id;
    }
    return vocabulary;
  }
  Json model = settings_in(folder / "tokenizer.json")["model"];
  if (model["type"] != "WordPiece") fail("it has no vocab.txt and no WordPiece tokenizer.json");
  return model["vocab"];
}

}  // namespace

ModelFolder read_model_folder(const std::filesystem::path& folder) {
  if (!std::filesystem::is_directory(folder)) fail("there is no such folder");
  std::filesystem::path onnx_file = folder / "model.onnx";
  if (!std::filesystem::exists(onnx_file)) onnx_file = folder / "onnx/model.onnx";
  if (!std::filesystem::exists(onnx_file)) fail("it has no model.onnx or onnx/model.onnx");

  const Json tokenizer = settings_in(folder / "tokenizer_config.json");
  if (!json_text(tokenizer.value("cls_token", Json("[CLS]"))).contains("[CLS]")) {
    fail("its tokenizer is not BERT's; serve the model and give {}", option_name("endpoint"));
  }
  const int limit = settings_in(folder / "sentence_bert_config.json").value("max_seq_length", 256);
  const Json pooling = settings_in(folder / "1_Pooling/config.json");
  return {.onnx_file = onnx_file,
          .tokenizer = WordPiece(read_vocabulary(folder), tokenizer.value("do_lower_case", true)),
          .token_limit = static_cast<std::size_t>(std::max(limit, 3)),
          .pools_first_token = pooling.value("pooling_mode_cls_token", false)};
}

}  // namespace fewrun::text
