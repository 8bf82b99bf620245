flatmech::mechanism! { mod gone = "gone.mech"; }

fn main() {}
