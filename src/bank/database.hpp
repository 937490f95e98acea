#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>

// Helpers for SQLite, for use inside src/bank only.

namespace fewrun::bank {

/// A connection to a bank's file. A lock lets one thread use it at a time.
class Database {
 public:
  Database(const std::filesystem::path& path, bool create);

  /// Upgrades an older bank to the current format or, with `create`, makes the tables in an empty
  /// file. Throws Error for a newer bank or another program's database.
  void migrate(bool create);

  /// Runs `work` in a transaction, and undoes its writes if it throws or returns false. Calls nest.
  void transact(const std::function<bool()>& work);

  /// Runs `work(connection)` under the lock, and reports SQLite's failures as Errors.
  template <typename Work>
  auto use(const Work& work) {
    const std::scoped_lock lock(mutex_);
    try {
      return work(*connection_);
    } catch (const SQLite::Exception& error) {
      throw_as_error(error);
    }
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  [[noreturn]] void throw_as_error(const SQLite::Exception& error) const;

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

/// Resets the statement and binds these values to its parameters, starting at ?1.
template <typename... Values>
SQLite::Statement& rebind(SQLite::Statement& statement, const Values&... values) {
  statement.reset();
  [[maybe_unused]] int index = 0;
  (bind_value(statement, ++index, values), ...);
  return statement;
}

template <typename... Values>
SQLite::Statement prepared(SQLite::Database& connection, const char* sql, const Values&... values) {
  SQLite::Statement statement(connection, sql);
  rebind(statement, values...);
  return statement;
}

}  // namespace fewrun::bank
