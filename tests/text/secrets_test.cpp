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
      {"mysql -u root -phunter2 shop", "mysql -u root -p[masked] shop"},
      {"mysqldump -h db \\\n -p'two words' shop", "mysqldump -h db \\\n -p'[masked]' shop"},
      {R"(["mariadb", "-phunter2", "shop"])", R"(["mariadb", "-p[masked]", "shop"])"},
      {"curl -s -u al:hunter2 http://h/", "curl -s -u al:[masked] http://h/"},
      {R"({"command": "curl --user \"al:two words\" h"})",
       R"({"command": "curl --user \"al:[masked]\" h"})"},
      {"curl -sSu al:hunter2 h", "curl -sSu al:[masked] h"},
      {"curl -ual:hunter2 h", "curl -ual:[masked] h"},
      {"sshpass -p hunter2 ssh -p 22 h", "sshpass -p [masked] ssh -p 22 h"},
      {"docker login -u al -p hunter2 h", "docker login -u al -p [masked] h"},
      {"redis-cli -a hunter2 ping", "redis-cli -a [masked] ping"},
      {"machine h login al password hunter2\n", "machine h login al password [masked]\n"},
      {"machine h\n  login al\n  password hunter2", "machine h\n  login al\n  password [masked]"},
      {R"(machine h\n  login al\n  password hunter2\nmachine g)",
       R"(machine h\n  login al\n  password [masked]\nmachine g)"},
      {"<password>two words</password>", "<password>[masked]</password>"},
      {R"(<w:Password Type="t">hunter2</w:Password>)",
       R"(<w:Password Type="t">[masked]</w:Password>)"},
      {R"(<add key="ApiKey" value="hunter2"/>)", R"(<add key="ApiKey" value="[masked]"/>)"},
      {"CREATE USER al IDENTIFIED BY 'hunter2';", "CREATE USER al IDENTIFIED BY '[masked]';"},
      {"alter role al with password 'hunter2';", "alter role al with password '[masked]';"},
  };
  for (const auto& [text, masked] : cases) EXPECT_EQ(mask_secrets(text), masked);
}

TEST(Secrets, OrdinaryCodeIsLeftAlone) {
  for (const std::string text : {"commit 751bff37182d3f1213fa05d7196b954e230abad9",
                                 "hf_hub_download_timeout_seconds",
                                 "token = lexer.next()",
                                 "max_tokens=4096",
                                 "def f(token: str)",
                                 "the password is wrong",
                                 "http://localhost:8080/a@b",
                                 "task-0123456789abcdef0123",
                                 R"("password": "", "a": "bcde")",
                                 "TestHttp2ConnectionPoolReusesIdleSockets",
                                 "-----BEGIN CERTIFICATE-----",
                                 "mysql -u root -p shop",
                                 "mysql shop && mkdir -pv a",
                                 "ssh -p 22 h",
                                 "curl -u al h",
                                 "sort -u a:b",
                                 "<password></password>",
                                 "the login page has a password field",
                                 "the cause was identified by reading it",
                                 "def login(user, password):"}) {
    EXPECT_EQ(mask_secrets(text), text);
  }
}

TEST(Secrets, AreMaskedBeforeATextIsCut) {
  const std::string key = "-----BEGIN PRIVATE KEY-----\n" + std::string(500, 'q') + "\n-----END";
  EXPECT_FALSE(excerpt(std::string(300, ' ') + key, 200).contains('q'));
}

TEST(Endpoint, OpenAisKeyGoesOnlyToOpenAi) {
  unsetenv("FEWRUN_API_KEY");
  setenv("OPENAI_API_KEY", "made-up", 1);
  const auto key_for = [](const char* url) {
    return Endpoint{.url = url}.http_options().bearer_token;
  };
  for (const char* url : {"https://api.openai.com", "https://EU.api.openai.com:443/v1"})
    EXPECT_EQ(key_for(url), "made-up") << url;
  for (const char* url :
       {"http://api.openai.com/v1", "http://localhost:8080", "https://api.openai.com.example/v1",
        "https://api.openai.com@example.com/v1", "https://example.com/api.openai.com",
        "https://myapi.openai.com"})
    EXPECT_EQ(key_for(url), "") << url;
  const Endpoint named{.url = "http://localhost:8080", .key_variable = "OPENAI_API_KEY"};
  EXPECT_EQ(named.http_options().bearer_token, "made-up");
  unsetenv("OPENAI_API_KEY");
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
