flatmech::mechanism! {
    mod circuit {
        fluid { density: 850 [kg/m^3], bulk_modulus: 1.5 GPa };
        source pump = 9 MPa;
        volume line { size: 1 L };
        part restrictor = throttle(pump, line) { aera: 3 [mm^2] };
    }
}

fn main() {
    // No error follows from the model's.
    let params = circuit::Params { missing: 1.0, ..Default::default() };
    let _ = flatmech::Simulation::<circuit::Model>::new(params).unwrap().outputs().pressure;
}
