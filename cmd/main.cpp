#include "app/program.h"

int main(int argc, char** argv) { return gpuacct::cmd::run_program({argv + 1, argv + argc}, argv[0]); }
