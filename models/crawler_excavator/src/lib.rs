//! An excavator on tracks, with an open-centre circuit.

flatmech::mechanism! { pub mod crawler_excavator { include "flatmech:crawler_excavator"; } }
