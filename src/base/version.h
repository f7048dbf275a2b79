#pragma once

#define CACHECHECK_VERSION "0.1.0"
