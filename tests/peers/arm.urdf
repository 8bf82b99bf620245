<?xml version="1.0" encoding="UTF-8"?>
<!-- A small arm in which nothing is square: every origin, axis and inertia is askew, and one branch forks. -->
<robot name="arm">
  <material name="paint"><color rgba="1 0.5 0 1"/></material>
  <link name="base"/>
  <link name="turret">
    <inertial>
      <origin xyz="0.02 -0.01 0.1" rpy="0.1 0.2 0.3"/>
      <mass value="6"/>
      <inertia ixx="0.09" iyy="0.08" izz="0.05" ixy="0.004" ixz="-0.006" iyz="0.003"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.1"/>
      <geometry><cylinder radius="0.1" length="0.2"/></geometry>
      <material name="paint"/>
    </visual>
  </link>
  <link name="upper-arm">
    <inertial>
      <origin xyz="0.25 0.01 -0.02" rpy="-0.4 0.1 0.05"/>
      <mass value="3.5"/>
      <inertia ixx="0.02" iyy="0.11" izz="0.1" ixy="-0.002" ixz="0.005" iyz="0.001"/>
    </inertial>
    <visual>
      <origin xyz="0.25 0 0"/>
      <geometry><box size="0.5 0.08 0.08"/></geometry>
    </visual>
  </link>
  <link name="slider">
    <inertial>
      <origin xyz="0.1 0 0.01"/>
      <mass value="1.2"/>
      <inertia ixx="0.004" iyy="0.02" izz="0.021" ixy="0" ixz="0.001" iyz="0"/>
    </inertial>
  </link>
  <link name="flange">
    <inertial>
      <origin xyz="0 0.01 0.02" rpy="0 0.7 0"/>
      <mass value="0.4"/>
      <inertia ixx="0.001" iyy="0.0012" izz="0.0015" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="hand">
    <inertial>
      <origin xyz="0.03 0.02 0.05" rpy="1.1 -0.3 2"/>
      <mass value="0.8"/>
      <inertia ixx="0.003" iyy="0.002" izz="0.004" ixy="0.0002" ixz="0.0001" iyz="-0.0003"/>
    </inertial>
  </link>
  <link name="counterweight">
    <inertial>
      <origin xyz="-0.2 0 0.03"/>
      <mass value="2"/>
      <inertia ixx="0.01" iyy="0.012" izz="0.009" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="slew" type="continuous">
    <parent link="base"/><child link="turret"/>
    <origin xyz="0.1 0.2 0.3" rpy="0.05 -0.08 0.4"/>
    <axis xyz="0 0 1"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper-arm"/>
    <origin xyz="0.05 0 0.2" rpy="1.5707963267948966 0.2 -0.1"/>
    <axis xyz="0 0.6 0.8"/>
    <limit lower="-2" upper="2" effort="80" velocity="3"/>
    <dynamics damping="0.7"/>
  </joint>
  <joint name="reach" type="prismatic">
    <parent link="upper-arm"/><child link="slider"/>
    <origin xyz="0.5 0 0" rpy="0.3 0.1 -0.2"/>
    <limit lower="-0.3" upper="0.4" effort="200" velocity="1"/>
    <dynamics damping="5"/>
  </joint>
  <joint name="bolts" type="fixed">
    <parent link="slider"/><child link="flange"/>
    <origin xyz="0.2 0.01 0" rpy="0 1.2 0.3"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="flange"/><child link="hand"/>
    <origin xyz="0 0 0.04" rpy="-0.5 0 0.9"/>
    <axis xyz="-0.48 0.6 0.64"/>
    <limit lower="-3" upper="3" effort="10" velocity="6"/>
  </joint>
  <joint name="balance" type="revolute">
    <parent link="turret"/><child link="counterweight"/>
    <origin xyz="-0.1 0 0.15" rpy="0 0 0.1"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3" upper="3" effort="50" velocity="3"/>
    <mimic joint="shoulder" multiplier="-0.6" offset="0.25"/>
  </joint>
</robot>
