#define ORT_API_MANUAL_INIT
#include <dlfcn.h>
#include <onnxruntime_cxx_api.h>

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "core/file_io.hpp"
#include "core/random.hpp"
#include "fewrun/error.hpp"
#include "text/encoders/encoder.hpp"
#include "text/encoders/model_folder.hpp"
#include "text/http.hpp"

namespace fewrun::text {
namespace {

/// Each thread runs whole batches, small enough for their activations to stay in its cache.
constexpr std::size_t tokens_per_batch = 256;

void load_onnx_runtime() {
  constexpr int oldest_api = 17;  // ONNX Runtime 1.17 has all that is used here.
  std::string path = environment_variable("FEWRUN_ONNXRUNTIME");
  if (path.empty()) path = "libonnxruntime.so.1";
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "OrtGetApiBase");
  if (entry == nullptr) {
    fail("ONNX Runtime could not be loaded: {}. Set FEWRUN_ONNXRUNTIME to its library", dlerror());
  }
  const OrtApi* api = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)()->GetApi(oldest_api);
  if (api == nullptr) fail("{}: is older than ONNX Runtime 1.{}", path, oldest_api);
  Ort::InitApi(api);
}

class OnnxEncoder final : public Encoder {
 public:
  explicit OnnxEncoder(ModelFolder model) : model_(std::move(model)) {
    environment_.DisableTelemetryEvents();
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1).DisableMemPattern();
    session_ = Ort::Session(environment_, model_.onnx_file.c_str(), options);
    const Ort::AllocatorWithDefaultOptions allocator;
    for (std::size_t at = 0; at < session_.GetInputCount(); ++at) {
      input_names_.emplace_back(session_.GetInputNameAllocated(at, allocator).get());
    }
    output_name_ = session_.GetOutputNameAllocated(0, allocator).get();
    name_ = behaves_as_default()
                ? std::string(default_encoder_name)
                : fmt::format("onnx:{:016x}/{}{}", stable_hash(read_file(model_.onnx_file)),
                              model_.token_limit, model_.pools_first_token ? "/first" : "");
  }

  [[nodiscard]] std::string name() const override { return name_; }

  Embeddings encode(std::span<const Passage> passages) override {
    std::vector<TokenIds> tokens(passages.size());
    parallel_for(std::ssize(passages), [&](int at) {
      tokens[at] =
          model_.tokenizer.encode(passages[at].text, model_.token_limit, passages[at].keep_end);
    });

    // Longest first, so that a batch needs little padding and threads finish together.
    const auto longer = [](const TokenIds& left, const TokenIds& right) {
      return left.size() != right.size() ? left.size() > right.size() : left < right;
    };
    std::vector<TokenIds> distinct = tokens;
    std::ranges::sort(distinct, longer);
    distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
    std::vector<std::size_t> starts{0};
    while (starts.back() < distinct.size()) {
      const std::size_t rows = std::max(tokens_per_batch / distinct[starts.back()].size(), 1UZ);
      starts.push_back(std::min(starts.back() + rows, distinct.size()));
    }

    Embeddings computed(distinct.size());
    parallel_for(std::ssize(starts) - 1, [&](int batch) {
      const std::size_t rows = starts[batch + 1] - starts[batch];
      std::ranges::move(run_batch(std::span(distinct).subspan(starts[batch], rows)),
                        computed.begin() + starts[batch]);
    });
    Embeddings vectors;
    for (const TokenIds& ids : tokens) {
      vectors.push_back(
          computed[std::ranges::lower_bound(distinct, ids, longer) - distinct.begin()]);
    }
    return vectors;
  }

 private:
  /// The first sequence in `batch` must be the longest; the others are padded to its length.
  Embeddings run_batch(std::span<const TokenIds> batch) {
    const std::array<std::int64_t, 2> shape{std::ssize(batch), std::ssize(batch[0])};
    std::map<std::string, std::vector<std::int64_t>> inputs;
    for (const char* name : {"input_ids", "attention_mask", "token_type_ids"}) {
      inputs[name].resize(shape[0] * shape[1]);
    }
    for (std::int64_t row = 0; row < shape[0]; ++row) {
      std::ranges::copy(batch[row], inputs["input_ids"].begin() + row * shape[1]);
      std::fill_n(inputs["attention_mask"].begin() + row * shape[1], batch[row].size(), 1);
    }

    const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    std::vector<const char*> names;
    std::vector<Ort::Value> tensors;
    for (const std::string& name : input_names_) {
      if (!inputs.contains(name)) fail("the network wants an input '{}', unlike BERT", name);
      names.push_back(name.c_str());
      tensors.push_back(Ort::Value::CreateTensor(memory, inputs[name].data(), inputs[name].size(),
                                                 shape.data(), shape.size()));
    }
    const char* output = output_name_.c_str();
    return pooled(
        session_.Run(Ort::RunOptions(), names.data(), tensors.data(), names.size(), &output, 1)[0],
        batch);
  }

  [[nodiscard]] Embeddings pooled(const Ort::Value& output, std::span<const TokenIds> batch) const {
    const auto type = output.GetTensorTypeAndShapeInfo();
    const std::vector<std::int64_t> shape = type.GetShape();
    if (type.GetElementType() != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT || shape.size() != 3 ||
        shape[0] != std::ssize(batch) || shape[1] != std::ssize(batch[0])) {
      fail("the network's first output is not a float vector for each token");
    }
    Embeddings vectors(batch.size(), std::vector<float>(shape[2]));
    for (std::int64_t row = 0; row < shape[0]; ++row) {
      const Eigen::Map<const Eigen::MatrixXf> tokens(
          output.GetTensorData<float>() + row * shape[1] * shape[2], shape[2],
          model_.pools_first_token ? 1 : std::ssize(batch[row]));
      Eigen::Map<Eigen::VectorXf>(vectors[row].data(), shape[2]) = tokens.rowwise().sum();
      scale_to_unit_length(vectors[row]);
    }
    return vectors;
  }

  /// Whether this is the default model. Exports of one model differ in their bytes, so the test is
  /// on the output: `expected` is the start of sentence-transformers' embedding of the probe
  /// sentence.
  bool behaves_as_default() {
    constexpr std::array expected{-0.01084, 0.07461,  -0.10766, 0.03992,
                                  0.02048,  -0.04120, -0.01545, 0.02427};
    const std::array probe{model_.tokenizer.encode("The agent ran the tests.", model_.token_limit)};
    const std::vector<float> values = run_batch(probe)[0];
    return model_.token_limit == 256 && values.size() == 384 &&
           std::equal(expected.begin(), expected.end(), values.begin(),
                      [](double left, double right) { return std::abs(left - right) < 2e-4; });
  }

  ModelFolder model_;
  Ort::Env environment_{ORT_LOGGING_LEVEL_FATAL, "fewrun"};
  Ort::Session session_{nullptr};
  std::vector<std::string> input_names_;
  std::string output_name_;
  std::string name_;
};

}  // namespace

std::unique_ptr<Encoder> onnx_encoder(const std::filesystem::path& folder) {
  static std::once_flag loaded;
  std::call_once(loaded, load_onnx_runtime);
  try {
    return std::make_unique<OnnxEncoder>(read_model_folder(folder));
  } catch (const std::exception& error) {
    fail("{}: cannot be used as an encoder: {}", folder.string(), cause_text(error));
  }
}

}  // namespace fewrun::text
