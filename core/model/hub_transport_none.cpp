#include "core/model/hub_transport.h"

namespace headwise {

std::unique_ptr<Transport> make_transport() { return nullptr; }

}  // namespace headwise
