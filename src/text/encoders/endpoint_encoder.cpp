#include <algorithm>
#include <array>
#include <cmath>

#include "fewrun/error.hpp"
#include "text/encoders/encoder.hpp"
#include "text/http.hpp"
#include "text/secrets.hpp"
#include "text/trace_text.hpp"

namespace fewrun::text {
namespace {

class EndpointEncoder final : public Encoder {
 public:
  EndpointEncoder(const Endpoint& endpoint, std::size_t passage_bytes)
      : url_(endpoint.route("embeddings")),
        model_(endpoint.model),
        passage_bytes_(passage_bytes),
        client_(endpoint.http_options()) {}

  [[nodiscard]] std::string name() const override {
    return fmt::format("endpoint:{} (--max-chars {})", model_, passage_bytes_);
  }

  Embeddings encode(std::span<const Passage> passages) override {
    std::vector<std::string> texts;
    for (const Passage& passage : passages) texts.push_back(text_to_send(passage));
    std::vector<std::string> distinct = texts;
    std::ranges::sort(distinct);
    distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());

    Embeddings computed;
    while (computed.size() < distinct.size()) {
      const std::size_t count = std::min(texts_per_request_, distinct.size() - computed.size());
      computed.append_range(request(std::span(distinct).subspan(computed.size(), count)));
    }
    Embeddings vectors;
    for (const std::string& text : texts) {
      vectors.push_back(computed[std::ranges::lower_bound(distinct, text) - distinct.begin()]);
    }
    return vectors;
  }

 private:
  [[nodiscard]] std::string text_to_send(const Passage& passage) const {
    const std::string text =
        mask_environment_secrets(mask_copies(mask_secrets(passage.text), client_.bearer_token()));
    if (text.empty()) return "(empty)";  // APIs refuse an empty string.
    return std::string((passage.keep_end ? tail_of : head_of)(text, passage_bytes_));
  }

  /// Returns none if the server may only have refused so many texts at once.
  Embeddings request(std::span<const std::string> texts) {
    const HttpResponse response =
        client_.post(url_, {{"model", model_}, {"input", std::vector(texts.begin(), texts.end())}});
    // Servers word their limits in many ways, and a refused request costs nothing.
    if (std::ranges::contains(std::array{400, 413, 422}, response.status)) {
      if (texts.size() == 1) {
        fail("{}. If the text is too long for the model, lower {}", response.problem,
             option_name("max_chars"));
      }
      texts_per_request_ = texts.size() / 2;
      return {};
    }
    response.require_ok();
    Embeddings vectors(texts.size());
    try {
      const Json data = Json::parse(response.body).at("data");
      for (std::size_t at = 0; at < data.size(); ++at) {
        data.at(at).at("embedding").get_to(vectors.at(data.at(at).value("index", at)));
      }
    } catch (const std::exception& error) {
      fail("{}: the reply is not a list of embeddings: {:.200}", displayed_url(url_), error.what());
    }
    for (std::vector<float>& values : vectors) {
      if (width_ == 0) width_ = values.size();
      if (values.empty() || values.size() != width_ ||
          !std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
        fail("{}: the reply does not hold one finite vector of the same length for each text",
             displayed_url(url_));
      }
      scale_to_unit_length(values);
    }
    return vectors;
  }

  std::string url_;
  std::string model_;
  std::size_t passage_bytes_;
  std::size_t texts_per_request_ = 32;
  std::size_t width_ = 0;
  HttpClient client_;
};

}  // namespace

std::unique_ptr<Encoder> endpoint_encoder(const Endpoint& endpoint, std::size_t passage_bytes) {
  if (endpoint.model.empty())
    fail("{} needs {}, the name of its embedding model", option_name("endpoint"),
         option_name("model"));
  return std::make_unique<EndpointEncoder>(endpoint, passage_bytes);
}

}  // namespace fewrun::text
