"""The openstacksdk half of check-clients.sh, which supplies the server, clouds.yaml and the templates."""

import openstack


def expect(what, actual, wanted):
    if actual != wanted:
        raise SystemExit(f"openstacksdk: {what} is {actual!r}, not {wanted!r}")
    print(f"ok: openstacksdk: {what}")


def servers():
    return [(server.name, server.status) for server in cloud.compute.servers()]


cloud = openstack.connect()
expect("what the openstack command left", servers() + list(cloud.block_storage.volumes()), [])

stack = cloud.create_stack("sdk", template_file="stack.yaml", environment_files=["env.yaml"], wait=True)
expect("the status after create", stack.status, "CREATE_COMPLETE")
expect("the servers after create", servers(), [("first", "ACTIVE")])
expect("the resources", sorted(each.name for each in cloud.orchestration.resources(stack)), ["disk", "server"])

stack = cloud.update_stack("sdk", template_file="stack.yaml", wait=True, name="second", flavor="m1.small")
expect("the status after update", stack.status, "UPDATE_COMPLETE")
expect("the output", stack.outputs[0]["output_value"], "second")

cloud.orchestration.check_stack(stack)
cloud.orchestration.wait_for_status(cloud.orchestration.get_stack(stack.id), "CHECK_COMPLETE", interval=0.2, wait=60)

expect("the result of delete", cloud.delete_stack("sdk", wait=True), True)
expect("what is left", cloud.list_stacks() + servers() + list(cloud.block_storage.volumes()), [])
