// Ctrl-C and its like outside a run. They end cachecheck at once until it has counts to lose. From
// then on the first lets it save and report those, and a second gives up.
#pragma once

void signals_install(void);
