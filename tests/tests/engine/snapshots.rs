//! The generated code, guarded against unintended change. Review changes with `cargo insta review`.

flatmech::mechanism! {
    mod pendulum {
        //! A damped rod on a hinge.
        /// From the hinge to the tip.
        param length = 1 m;
        input torque = 0 Nm;
        gravity [0, -9.81] [m/s^2];
        body rod = beam { mass: 2 kg, length };
        joint pin = revolute(ground, rod) { start: -60 deg };
        force pin = torque - 0.1 [N*m*s] * pin.speed;
        output angle = pin.position;
    }
}

#[test]
fn pendulum() {
    insta::assert_snapshot!(flatmech::generated_code::<pendulum::Model>());
}

#[test]
fn four_bar() {
    insta::assert_snapshot!(flatmech::generated_code::<flatmech_models::four_bar::Model>());
}
