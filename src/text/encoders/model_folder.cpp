#include "text/encoders/model_folder.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "core/file_io.hpp"
#include "core/names.hpp"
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

/// sentence-transformers once kept the limit in its own settings, and now keeps it in the
/// tokenizer's, where a huge number stands for none. A folder that it did not save gets the
/// default.
int token_limit(const std::filesystem::path& folder, const Json& tokenizer) {
  constexpr int usual_limit = 256;
  constexpr int usual_positions = 512;
  const Json stated =
      settings_in(folder / "sentence_bert_config.json").value("max_seq_length", Json());
  if (stated.is_number()) return stated;
  const Json longest = tokenizer.value("model_max_length", Json());
  if (!longest.is_number() ||
      !(exists(folder / "sentence_bert_config.json") || exists(folder / "1_Pooling")))
    return usual_limit;
  const double positions = settings_in(folder / "config.json")
                               .value("max_position_embeddings",
                                      longest > 1e6 ? usual_positions : longest.get<double>());
  return static_cast<int>(std::min(longest.get<double>(), positions));
}

/// The modes are a name or a list under one key or, in older folders, a flag each.
bool pools_first_token(const Json& pooling) {
  constexpr std::string_view flag = "pooling_mode_";
  std::set<std::string> modes;
  for (const auto& [key, value] : pooling.items()) {
    if (key == "pooling_mode")
      modes.merge((value.is_array() ? value : Json::array({value})).get<std::set<std::string>>());
    if (key.starts_with(flag) && value == true) modes.insert(key.substr(flag.size()));
  }
  const std::string mode = modes.empty() ? "mean" : abbreviated_list(modes);
  if (mode == "cls" || mode == "cls_token") return true;
  if (mode == "mean" || mode == "mean_tokens") return false;
  fail(
      "it pools by {}, and only the mean and the first token are supported; serve the model and "
      "give {}",
      mode, option_name("endpoint"));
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
  return {.onnx_file = onnx_file,
          .tokenizer = WordPiece(read_vocabulary(folder), tokenizer.value("do_lower_case", true)),
          .token_limit = static_cast<std::size_t>(std::max(token_limit(folder, tokenizer), 3)),
          .pools_first_token = pools_first_token(settings_in(folder / "1_Pooling/config.json"))};
}

}  // namespace fewrun::text
