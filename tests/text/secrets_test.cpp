#include "text/secrets.hpp"

#include <gmock/gmock.h>

#include "fewrun/summaries.hpp"
#include "text/http.hpp"
#include "text/trace_text.hpp"

namespace fewrun::text {
namespace {

TEST(Secrets, AreMaskedWithTheirSurroundingsKept) {
  const std::string body = "a1b2c3d4e5f6g7h8i9j0";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"use sk-proj-" + body + " now", "use [masked] now"},
      {"line\\nghp_" + body, "line\\n[masked]"},
      {"id AKIA" + std::string(16, 'Q') + ",", "id [masked],"},
      {"eyJ" + body + ".eyJ" + body + ".sig-n_ed", "[masked]"},
      {"export AWS_SECRET_ACCESS_KEY=ab/cd+ef && ls",
       "export AWS_SECRET_ACCESS_KEY=[masked] && ls"},
      {R"({"password": "two words", "user": "al"})", R"({"password": "[masked]", "user": "al"})"},
      {R"(env["API_KEY"] = 'abcdef')", R"(env["API_KEY"] = '[masked]')"},
      {"login --token abcdef --quiet", "login --token [masked] --quiet"},
      {"GET /a?api_key=abcdef&page=2", "GET /a?api_key=[masked]&page=2"},
      {"-H 'Authorization: Basic YWw6cHc='", "-H 'Authorization: [masked]'"},
      {"with Bearer abcdefgh.ijk sent", "with Bearer [masked] sent"},
      {"postgres://al:p@ss@db:5432/x", "postgres://al:[masked]@db:5432/x"},
      {"-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA", "[masked]-----END RSA"},
      {"got x9Kq2LmZ8vBn4RtY7wPs3DfG6hJk1AcE.", "got [masked]."},
  };
  for (const auto& [text, masked] : cases) EXPECT_EQ(mask_secrets(text), masked);
}

TEST(Secrets, OrdinaryCodeIsLeftAlone) {
  for (const std::string text :
       {"commit 751bff37182d3f1213fa05d7196b954e230abad9", "hf_hub_download_timeout_seconds",
        "token = lexer.next()", "max_tokens=4096", "def f(token: str)", "the password is wrong",
        "http://localhost:8080/a@b", "task-0123456789abcdef0123", R"("password": "", "a": "bcde")",
        "TestHttp2ConnectionPoolReusesIdleSockets", "-----BEGIN CERTIFICATE-----"}) {
    EXPECT_EQ(mask_secrets(text), text);
  }
}

TEST(Secrets, AreMaskedBeforeATextIsCut) {
  const std::string key = "-----BEGIN PRIVATE KEY-----\n" + std::string(500, 'q') + "\n-----END";
  EXPECT_FALSE(excerpt(std::string(300, ' ') + key, 200).contains('q'));
}

TEST(Endpoint, RoutesAreAddedToAnyFormOfBaseUrl) {
  const auto route = [](const char* url) { return Endpoint{.url = url}.route("embeddings"); };
  for (const char* url :
       {"http://h:1", "http://h:1/", "http://h:1/v1/", "http://h:1/v1/embeddings"}) {
    EXPECT_EQ(route(url), "http://h:1/v1/embeddings");
  }
  EXPECT_EQ(route("https://h/openai?version=2"), "https://h/openai/embeddings?version=2");
  EXPECT_EQ(displayed_url("https://al:pw@h/a@b?key=1"), "https://h/a@b");
}

}  // namespace
}  // namespace fewrun::text
