// The probe's incoherent modes, one after another in a vector.
#pragma once

#include <array>

#include "ops/fft/host_fft.hpp"

namespace beamcl::ptycho {

// The strongest of them, or all and more: the first times powers of x and y. The total power stays.
std::vector<Complex> with_modes(std::vector<Complex> modes, std::size_t rows, std::size_t columns,
                                std::size_t count);

// Mixes them, without a change to the model, until they are orthogonal, and puts the strongest
// first. Gives each one's share of the power.
std::vector<double> orthogonalise(std::vector<Complex>& modes, std::size_t pixels);

// Row and column, of an image in which NaN does not occur.
std::array<double, 2> centre_of_mass(const std::vector<double>& image, std::size_t columns);

}  // namespace beamcl::ptycho
