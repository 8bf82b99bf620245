flatmech::mechanism! {
    mod pendulum {
        body rod = beam { mass: 2 kg, length: 80 };
        joint pin = revolute(ground, rod) { start: 1 m + 2 m };
    }
}

fn main() {}
