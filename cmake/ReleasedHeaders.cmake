# The header paths of release 0.1 keep compiling. Each is generated, and gives the whole interface.
set(FEWRUN_RELEASED_HEADERS_DIR ${PROJECT_BINARY_DIR}/generated/include)

set(core error json parallel)
set(methods calibration session)
set(workflows backtest estimate plan sources compare/compare live/run)
set(workflows/proxy
  backtest calibration candidates estimate exclusions fit notes plan screen skill table)
set(report
  audit backtest bank compare estimate fit html/pages live plan probes proxy summaries terminal)

foreach(folder core methods workflows workflows/proxy report)
  foreach(header IN LISTS ${folder})
    file(CONFIGURE OUTPUT ${FEWRUN_RELEASED_HEADERS_DIR}/fewrun/${folder}/${header}.hpp CONTENT [[
// A path of release 0.1. New code includes <fewrun/fewrun.hpp>, or one of the headers that it lists.
#pragma once

#include <fewrun/fewrun.hpp>

namespace fewrun {
namespace formats = ::fewrun;
namespace stats = ::fewrun;
}  // namespace fewrun
]])
  endforeach()
endforeach()
