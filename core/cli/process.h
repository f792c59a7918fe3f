/* Settings of the whole process, which the command may choose and the library may not. */
#pragma once

void keep_freed_memory(void);
