#include <iostream>
#include <stdexcept>
#include <string>

#include "placer.hpp"

int main(int count, char** words) try {
  if (count != 3) throw std::runtime_error("usage: placer PERIOD_NS SEED < DESIGN > PLACES");
  std::ios::sync_with_stdio(false);
  ibscope::placer::place(std::cin, std::stof(words[1]), static_cast<unsigned>(std::stoul(words[2])),
                         std::cout, std::cerr);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "placer: " << error.what() << '\n';
  return 2;
}
