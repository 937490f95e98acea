#include <array>

#include "core/file_io.hpp"
#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "text/digest.hpp"
#include "text/encoders/encoder.hpp"
#include "text/http.hpp"

namespace fewrun::text {
namespace {

struct HubFile {
  std::string_view name;
  std::string_view sha256;
};

// An ONNX export of sentence-transformers/all-MiniLM-L6-v2 (Apache-2.0).
constexpr std::string_view hub_owner = "Xenova";
constexpr std::string_view hub_revision = "751bff37182d3f1213fa05d7196b954e230abad9";
constexpr std::array hub_files{
    HubFile{"vocab.txt", "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"},
    HubFile{"onnx/model.onnx", "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"}};

/// Returns the cache folder of Hugging Face's own clients, so that fewrun shares their copy.
std::filesystem::path hub_cache() {
  for (const auto& [variable, below] : {std::pair{"HF_HUB_CACHE", ""},
                                        {"HF_HOME", "hub"},
                                        {"XDG_CACHE_HOME", "huggingface/hub"},
                                        {"HOME", ".cache/huggingface/hub"}}) {
    std::string folder = environment_variable(variable);
    if (folder == "~" || folder.starts_with("~/"))
      folder.replace(0, 1, environment_variable("HOME"));
    if (!folder.empty()) return std::filesystem::path(folder) / below;
  }
  fail("there is no folder to keep the encoder in: set HF_HOME, or give one as {}",
       option_name("encoder"));
}

std::string download_from_hub(const HubFile& file) {
  const std::string offline = folded_name(environment_variable("HF_HUB_OFFLINE"));
  if (offline == "1" || offline == "true" || offline == "yes" || offline == "on") {
    fail("HF_HUB_OFFLINE is set");
  }
  std::string hub = environment_variable("HF_ENDPOINT");
  hub.erase(hub.find_last_not_of('/') + 1);
  if (hub.empty()) hub = "https://huggingface.co";

  HttpClient client({.bearer_token = environment_variable("HF_TOKEN"),
                     .missing_key_advice = "; set HF_TOKEN",
                     .timeout_seconds = 0,
                     .attempts = 3});
  const auto get = [&](std::string_view revision) {
    return client.get(fmt::format("{}/{}/{}/resolve/{}/{}", hub, hub_owner, default_encoder_name,
                                  revision, file.name));
  };
  HttpResponse response = get(hub_revision);
  // Some mirrors keep only the newest revision. The checksum below is verified either way.
  if (response.status == 403 || response.status == 404) response = get("main");
  response.require_ok();
  if (sha256(response.body) != file.sha256) {
    fail("{} from {} does not have the expected checksum", file.name, displayed_url(hub));
  }
  return std::move(response.body);
}

}  // namespace

std::filesystem::path default_encoder_folder(const Progress& progress) {
  std::filesystem::path folder = hub_cache() /
                                 fmt::format("models--{}--{}", hub_owner, default_encoder_name) /
                                 "snapshots" / hub_revision;
  for (std::size_t at = 0; at < hub_files.size(); ++at) {
    const std::filesystem::path path = folder / hub_files[at].name;
    if (std::filesystem::exists(path)) continue;
    if (progress) progress("Downloading the encoder (90 MB)", at, hub_files.size());
    try {
      const std::string content = download_from_hub(hub_files[at]);
      std::filesystem::create_directories(path.parent_path());
      write_file_atomically(path, content);
    } catch (const std::runtime_error& error) {
      fail(
          "the encoder {}/{} could not be downloaded: {}. If you have a copy, give its folder as "
          "{}",
          hub_owner, default_encoder_name, error.what(), option_name("encoder"));
    }
  }
  return folder;
}

}  // namespace fewrun::text
