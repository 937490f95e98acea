#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "fewrun/error.hpp"

// Inside this layer only.

namespace fewrun::bank {

/// A connection to a bank's file, for one thread at a time.
class Database {
 public:
  Database(const std::filesystem::path& path, bool create);

  /// Makes the tables of a new bank, or brings older ones up to date; refuses anything else.
  void migrate(bool create);

  /// Nests. If `work` throws or returns false, its writes are undone.
  void transact(const std::function<bool()>& work);

  /// Runs `work(connection)` under the lock, and reports SQLite's failures as Errors.
  template <typename Work>
  auto use(const Work& work) {
    const std::scoped_lock lock(mutex_);
    try {
      return work(*connection_);
    } catch (const SQLite::Exception& error) {
      refuse(error);
    }
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  [[noreturn]] void refuse(const SQLite::Exception& error) const;

  std::filesystem::path path_;
  std::recursive_mutex mutex_;
  std::optional<SQLite::Database> connection_;
  int open_transactions_ = 0;
};

template <typename Value>
void bind_value(SQLite::Statement& statement, int index, const Value& value) {
  statement.bind(index, value);
}

template <typename Value>
void bind_value(SQLite::Statement& statement, int index, const std::optional<Value>& value) {
  value ? statement.bind(index, *value) : statement.bind(index);
}

/// Makes the statement ready to run again, with these values from ?1 on.
template <typename... Values>
SQLite::Statement& rebound(SQLite::Statement& statement, const Values&... values) {
  statement.reset();
  [[maybe_unused]] int index = 0;
  (bind_value(statement, ++index, values), ...);
  return statement;
}

template <typename... Values>
SQLite::Statement prepared(SQLite::Database& connection, const char* sql, const Values&... values) {
  SQLite::Statement statement(connection, sql);
  rebound(statement, values...);
  return statement;
}

}  // namespace fewrun::bank
